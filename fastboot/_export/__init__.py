"""A model as an ONNX file, a SQL query or a calculator. All three are written from one graph."""

from fastboot._export.calculator import write_calculator
from fastboot._export.onnx_file import write_onnx
from fastboot._export.sql.query import sql_query
