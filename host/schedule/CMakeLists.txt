target_sources(nearside PRIVATE
  choices.c
  job.c
  race.c
  select.c
  setting.c
  slice.c)
