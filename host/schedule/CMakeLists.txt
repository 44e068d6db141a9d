target_sources(nearside PRIVATE
  adapt.c
  backlog.c
  choices.c
  job.c
  predict.c
  profile.c
  race.c
  select.c
  setting.c
  slice.c
  stopwatch.c
  tuned.c
  tuner.c)
