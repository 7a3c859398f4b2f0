# The standalone modules, with no generated JavaScript.
#
# tilec.wasm is the whole compiler. The playground begins with a starter, which compiles Python in one language.
# A starter is linked from the same files, but those that it can do without are hollow (see hollow.h): a request
# that reaches one is abandoned, and put to the whole module. So these lists decide sizes, and never an answer.

# Moves the sources that match one of FILES, but none of EXCEPT, from core_sources to NAME and NAME_hollow.
function(add_optional_part name)
  cmake_parse_arguments(PARSE_ARGV 1 part "" "" "FILES;EXCEPT")
  foreach(pattern IN LISTS part_FILES)
    set(matching ${core_sources})
    list(FILTER matching INCLUDE REGEX "^core/${pattern}[/._]")
    list(APPEND sources ${matching})
  endforeach()
  list(JOIN part_EXCEPT "|" kept)
  list(FILTER sources EXCLUDE REGEX "^core/(${kept})\\.c$")
  list(REMOVE_ITEM core_sources ${sources})
  set(core_sources ${core_sources} PARENT_SCOPE)

  add_core_library(${name} OBJECT ${sources})
  add_core_library(${name}_hollow OBJECT ${sources})
  set(header "${PROJECT_SOURCE_DIR}/wasm/hollow.h")
  target_compile_options(${name}_hollow PRIVATE -finstrument-functions "-include${header}")
endfunction()

add_optional_part(
  tools
  FILES run explain fuse "api/(run|explain)" "ir/(parse|print|verify)" "ttir/(text|verify)"
  EXCEPT api/run_params "ttir/text/(scan|spelling)")
# What few files use.
add_optional_part(
  rare
  FILES "python/(patterns|reflection|set_methods)"
        "python/lib/(collections|copy|dataclasses|enum|inspect|operator|versions)"
        "python/lib/torch/(einops|layers|nn)"
        "dsl/(call|guess|usage)"
        "dsl/tilelang/(exchange|intrinsics|meetings|print|random|scan|scheduler)"
        "dsl/triton/(assembly|guess|inductor|random|scaled|sort)"
        "pass/cuda/(common|described|roles|slice|split|teams|tma)"
        ttir/lower/assembly
        emit/printf)
add_optional_part(tilelang FILES dsl/tilelang EXCEPT "dsl/tilelang/(package|dtype)")
add_optional_part(triton FILES dsl/triton ttir EXCEPT "dsl/triton/(package|types)" "ttir/text/(scan|spelling)")
add_core_library(common OBJECT ${core_sources})

function(add_module name)
  add_executable(${name} wasm/exports.c)
  set_target_properties(${name} PROPERTIES SUFFIX .wasm)
  target_link_libraries(${name} common ${ARGN})
  target_link_options(
    ${name} PRIVATE
    # Above -O1, emcc would run wasm-opt itself, before the step below has taken the table's export away.
    -O1
    --no-entry
    -sSTANDALONE_WASM
    -sSUPPORT_LONGJMP=wasm
    -sFILESYSTEM=0
    -sALLOW_MEMORY_GROWTH
    -sINITIAL_HEAP=2MB
    -sSTACK_SIZE=4MB
    # With the stack at the lowest addresses, overflowing it traps instead of overwriting data.
    -Wl,--stack-first)
endfunction()

add_module(tilec tilelang triton rare tools)
add_module(starter-tilelang tilelang triton_hollow rare_hollow tools_hollow)
add_module(starter-triton tilelang_hollow triton rare_hollow tools_hollow)

# ---- Shrinking ----

emscripten_setting(binaryen BINARYEN_ROOT)

# Only the exports that roots.json names are kept.
set(module "$<TARGET_FILE:tilec>")
set(roots "${PROJECT_SOURCE_DIR}/wasm/roots.json")
set_target_properties(tilec PROPERTIES LINK_DEPENDS "${roots}")
add_custom_command(
  TARGET tilec POST_BUILD VERBATIM
  COMMAND "${binaryen}/bin/wasm-metadce" --quiet --debuginfo "--graph-file=${roots}" "${module}" -o "${module}")

if(CMAKE_BUILD_TYPE MATCHES "^(Release|MinSizeRel)$")
  add_custom_command(
    TARGET tilec POST_BUILD VERBATIM
    COMMAND "${binaryen}/bin/wasm-opt" -O2 --low-memory-unused --zero-filled-memory --strip-target-features
            "${module}" -o "${module}")
  # For a starter only the gzipped size matters, and there the linker's own output does as well as wasm-opt's.
  foreach(starter starter-tilelang starter-triton)
    target_link_options(${starter} PRIVATE -Wl,--compress-relocations,--strip-debug)
  endforeach()
endif()
