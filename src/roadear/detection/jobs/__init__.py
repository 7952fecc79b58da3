"""Many recordings through one detector, in order: in this process, in workers, or on a cluster."""

from roadear.detection.jobs.reports import Report
from roadear.detection.jobs.scanning import Plan, scan

__all__ = ["Plan", "Report", "scan"]
