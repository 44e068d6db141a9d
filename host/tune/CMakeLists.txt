target_sources(nearside PRIVATE
  choices.c
  race.c
  select.c
  stopwatch.c
  tuner.c)
