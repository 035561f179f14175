# The system's libraries. All that are missing are named at once, by their Debian packages.

set(missing "")

# acerlab_find(debian-package CMakePackage [find_package's arguments...])
macro(acerlab_find debian package)
  find_package(${package} QUIET ${ARGN})
  if(NOT ${package}_FOUND)
    list(APPEND missing ${debian})
  endif()
endmacro()

# For a library that has no CMake package.
macro(acerlab_find_header debian header)
  find_path(ACERLAB_${debian}_DIR ${header})
  if(NOT ACERLAB_${debian}_DIR)
    list(APPEND missing ${debian})
  endif()
endmacro()

# A package that kernels, engine, rl, sim or lab links is named in acerlab-config.cmake.in too.
find_package(Threads REQUIRED)
acerlab_find(libcli11-dev CLI11)
acerlab_find(libeigen3-dev Eigen3 3.4 NO_MODULE)
acerlab_find(libfmt-dev fmt)
acerlab_find(libhwy-dev hwy)
acerlab_find(libsqlite3-dev SQLite3)
acerlab_find(libtomlplusplus-dev tomlplusplus)
acerlab_find(nlohmann-json3-dev nlohmann_json)
acerlab_find(zlib1g-dev ZLIB)
acerlab_find_header(libcsv-dev csv.h)
acerlab_find_header(librandom123-dev Random123/philox.h)
acerlab_find_header(libutf8proc-dev utf8proc.h)
if(BUILD_TESTING)
  acerlab_find(libboost-context-dev Boost COMPONENTS context)
endif()
if(ACERLAB_PYTHON)
  acerlab_find(python3-dev Python 3.11 COMPONENTS Interpreter Development.Module)
endif()

if(missing)
  list(JOIN missing " " missing)
  message(FATAL_ERROR "Some libraries are missing. On Debian or Ubuntu:\n  sudo apt-get install ${missing}")
endif()
