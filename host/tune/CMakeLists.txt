target_sources(nearside PRIVATE
  choices.c
  inspect.c
  race.c
  select.c
  stopwatch.c
  tokens.c
  tuned.c
  tuner.c)
