"""From files to sheets: grids of text, as a spreadsheet would show them."""
