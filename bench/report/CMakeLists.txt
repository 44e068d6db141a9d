target_sources(nearside-cli PRIVATE
  axis.c
  bars.c
  command.c
  csv.c
  gather.c
  labels.c
  lines.c
  marks.c
  page.c
  plots.c
  results.c
  roofline.c
  rows.c
  style.c
  summary.c
  tables.c
  words.c)
