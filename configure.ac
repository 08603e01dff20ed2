AC_INIT([pleat], [0.1.0])
AC_CONFIG_SRCDIR([src/ir/form.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
dnl The makefiles need GNU make.
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects -Wall -Wno-portability -Werror])
AM_SILENT_RULES([yes])

has_own_flags=${CFLAGS+yes}
AC_PROG_CC
AC_MSG_CHECKING([whether $CC is GCC 16 or Clang 22, or later])
AC_COMPILE_IFELSE([AC_LANG_SOURCE([[#if __GNUC__ < 16 && __clang_major__ < 22
#error too old
#endif]])], [AC_MSG_RESULT([yes])], [AC_MSG_ERROR([pleat is written in C23; set CC to GCC 16 or Clang 22, or later])])
AC_SYS_LARGEFILE

dnl Optimizing at link time makes pleat several percent faster. Whoever sets CFLAGS decides that too.
AS_IF([test -z "$has_own_flags"], [
    AC_MSG_CHECKING([whether $CC can optimize at link time])
    usual_flags=$CFLAGS
    LTO='-flto=auto -ffat-lto-objects'
    CFLAGS="$CFLAGS $LTO"
    AC_LINK_IFELSE([AC_LANG_PROGRAM()], [AC_MSG_RESULT([yes])], [AC_MSG_RESULT([no]); LTO=])
    CFLAGS=$usual_flags])
AC_SUBST([LTO])

AM_PROG_AR
AC_PROG_RANLIB

PKG_CHECK_MODULES([DEPS], [libelf libdw capstone >= 4 jansson libxxhash >= 0.8 libzstd])
dnl Zydis has no pkg-config file.
AC_SEARCH_LIBS([ZydisEncoderEncodeInstruction], [Zydis], [], [AC_MSG_ERROR([Zydis 4 is needed (libzydis-dev)])])
AC_SEARCH_LIBS([powf], [m])
AC_SEARCH_LIBS([__cxa_demangle], [supc++ stdc++ c++abi], [], [AC_MSG_ERROR([no C++ demangler; install g++])])
AC_SEARCH_LIBS([pthread_create], [pthread])
PKG_CHECK_MODULES([CHECK], [check], [have_check=yes], [have_check=no])
AM_CONDITIONAL([HAVE_CHECK], [test "$have_check" = yes])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make compiler warnings errors])])
AS_IF([test "$enable_werror" = yes], [WERROR=-Werror])
AC_SUBST([WERROR])

dnl Automake would split the make functions in this variable into words, if it saw them.
AC_SUBST([LAUNCHERS], ['$(launchers)'])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
