"""The fonts that documents are set in. They are apart from the documents, so that installing them loads little else."""

from osce.runtime.conda import Package

FONTS = Package("the fonts for documents", "font-ttf-noto 20201206.*", "fonts-noto")
EAST_ASIAN_FONTS = Package("the fonts for Chinese, Japanese and Korean", "font-ttf-noto-cjk 2.*", "fonts-noto-cjk")
