target_sources(nearside PRIVATE
  choices.c
  inspect.c
  race.c
  select.c
  stopwatch.c
  tuned.c
  tuner.c)
