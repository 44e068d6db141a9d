target_sources(nearside PRIVATE
  adapt.c
  backlog.c
  job.c
  predict.c
  profile.c
  setting.c
  slice.c)
