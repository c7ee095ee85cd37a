# Turns the list that `make kit` was given into the GPUs that each folder builds its tests for.

set(LIGHTER_KIT_ARCH "" CACHE STRING
  "What a whole kit is for, such as sm_90,gfx942,cpu. If empty, the kit is the one that `make test` tries.")
if(NOT LIGHTER_KIT_ARCH)
  return()
endif()

string(TOLOWER "${LIGHTER_KIT_ARCH}" words)
string(REGEX MATCHALL "[^,; ]+" words "${words}")
list(REMOVE_DUPLICATES words)
foreach(word ${words})
  # The Offload API's suite has PTX for sm_80, which older GPUs cannot run.
  if(NOT word MATCHES "^(cpu|gfx[0-9a-f]+|sm_([89]|1[0-9])[0-9])$")
    message(FATAL_ERROR
      "KIT_ARCH takes cpu, sm_80 or later, and AMD processors such as gfx942; not '${word}'")
  endif()
endforeach()

foreach(vendor sm_ gfx)
  set(gpus ${words})
  list(FILTER gpus INCLUDE REGEX ^${vendor})
  list(JOIN gpus , LIGHTER_KIT_${vendor})
endforeach()
if(LIGHTER_KIT_sm_)
  set(LIGHTER_OMP_GPUS ${LIGHTER_KIT_sm_} CACHE STRING "Set by LIGHTER_KIT_ARCH" FORCE)
endif()
if(LIGHTER_KIT_gfx)
  set(LIGHTER_AMD_GPU ${LIGHTER_KIT_gfx} CACHE STRING "Set by LIGHTER_KIT_ARCH" FORCE)
endif()
