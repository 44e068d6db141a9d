target_sources(nearside PRIVATE
  adapt.c
  adaptation.c
  backlog.c
  check.c
  job.c
  ordinary/adaptive.c
  ordinary/arguments.c
  ordinary/code.c
  ordinary/confined.c
  ordinary/launch.c
  ordinary/pieces.c
  ordinary/ptx.c
  ordinary/resident.c
  predict.c
  profile.c
  setting.c
  slice.c)
