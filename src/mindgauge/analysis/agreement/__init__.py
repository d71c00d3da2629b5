"""How far raters agree, and how each AI judge compares with the clinicians."""

from mindgauge.analysis.agreement.findings import Agreement, Coefficient, Scale
from mindgauge.analysis.agreement.measure import measure_agreement

__all__ = ["Agreement", "Coefficient", "Scale", "measure_agreement"]
