target_sources(nearside PRIVATE
  adapt.c
  adaptation.c
  backlog.c
  check.c
  job.c
  predict.c
  profile.c
  setting.c
  slice.c)
