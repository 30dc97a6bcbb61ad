# What `breakeven cc` links a program with: MPI's functions, over the whole simulator.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(breakeven-mpi SHARED ${sources})
set_target_properties(breakeven-mpi PROPERTIES SUFFIX .so.0 NO_SONAME ON)
target_include_directories(breakeven-mpi PRIVATE include ../recorder)
target_compile_definitions(breakeven-mpi PRIVATE BREAKEVEN_LIBRARY BREAKEVEN_VERSION="${PROJECT_VERSION}")
target_link_libraries(breakeven-mpi PRIVATE mpi_frontend Boost::context)
set_property(TARGET breakeven-mpi PROPERTY LINK_LIBRARY_OVERRIDE "WHOLE_ARCHIVE,mpi_frontend,models,sim")
target_link_options(breakeven-mpi PRIVATE -Wl,-soname,libbreakeven-mpi.so.0 -Wl,--no-undefined -Wl,-Bsymbolic)

# The linker sees only a stub with the same functions. Through the real library it would find SimGrid's MPI_File_open
# and the like, and advise to link with that.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/link)
add_custom_command(TARGET breakeven-mpi POST_BUILD VERBATIM
  COMMAND ${CMAKE_NM} -D --defined-only -j $<TARGET_FILE:breakeven-mpi>
          | sed -nE "s/^(MPIX?_|__wrap_).*/void &(void) {}/p"
          | ${CMAKE_C_COMPILER} -shared -nostdlib -x c - -Wl,-soname,libbreakeven-mpi.so.0
            -o ${PROJECT_BINARY_DIR}/link/libbreakeven-mpi.so)

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include)
foreach(header include/mpi.h include/mpi_constants.h ../mpix/mpix.h ../recorder/calls)
  get_filename_component(name ${header} NAME)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${header} ${PROJECT_BINARY_DIR}/include/${name} SYMBOLIC)
endforeach()
file(CREATE_LINK breakeven ${PROJECT_BINARY_DIR}/breakeven-cc SYMBOLIC)
