target_sources(nearside PRIVATE checks.c stores.c)
