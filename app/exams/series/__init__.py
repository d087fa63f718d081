"""An exam among the other sittings of its series: joining one, reading it, and saying which names are one."""
