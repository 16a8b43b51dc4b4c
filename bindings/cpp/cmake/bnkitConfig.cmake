# find_package(bnkit) gives bnkit::bnkit, the shared library with bnkit.h and bnkit.hpp.
get_filename_component(_bnkit_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
if(NOT TARGET bnkit::bnkit)
  add_library(bnkit::bnkit SHARED IMPORTED)
  set_target_properties(bnkit::bnkit PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${_bnkit_prefix}/include")
  if(CMAKE_CXX_COMPILER_LOADED)
    set_target_properties(bnkit::bnkit PROPERTIES INTERFACE_COMPILE_FEATURES cxx_std_17)
  endif()
  if(WIN32)
    set_target_properties(bnkit::bnkit PROPERTIES
      IMPORTED_LOCATION "${_bnkit_prefix}/lib/bnkit.dll"
      IMPORTED_IMPLIB "${_bnkit_prefix}/lib/bnkit.dll.lib")
  else()
    set_target_properties(bnkit::bnkit PROPERTIES
      IMPORTED_LOCATION "${_bnkit_prefix}/lib/libbnkit${CMAKE_SHARED_LIBRARY_SUFFIX}")
  endif()
endif()
unset(_bnkit_prefix)
