"""Shorten records to what a reader needs. An extractor is one module and one line in `registry`."""

from mrctools.prepare.extract.run import Extraction, extract, extract_records

__all__ = ["Extraction", "extract", "extract_records"]
