"""A chart stays legible where names are long."""

from app.report.blocks.charts import shortened


def test_circuits_at_a_site_with_a_long_name_can_be_told_apart():
    labels = [shortened(f"Northfield General Teaching Hospital,\nday 1, AM, {name}", 20) for name in ("Red", "Blue")]
    assert labels == ["Northfield General …\nday 1, AM, Red", "Northfield General …\nday 1, AM, Blue"]
