#!/bin/sh
# Sets up a machine that has apt or dnf, builds in ./build, and runs the demo or the tests.
set -eu
cd "$(dirname "$0")"

# Each word is a name for apt, then after a colon the one for dnf if that differs. Either may be
# empty. Of names with commas between them, the first that the system offers is taken.
BUILD_PACKAGES="autoconf automake libtool make gcc libc6-dev:glibc-devel :diffutils :findutils :gawk
	pkg-config:pkgconf-pkg-config zlib1g-dev:zlib-devel libisal-dev:isa-l-devel
	libxml2-dev:libxml2-devel libdw-dev:elfutils-devel libelf-dev:elfutils-libelf-devel
	libiberty-dev:binutils-devel libzstd-dev:libzstd-devel libncurses-dev:ncurses-devel"
[ "$(uname -m)" = aarch64 ] || BUILD_PACKAGES="$BUILD_PACKAGES libzydis-dev:zydis-devel"
TEST_PACKAGES="g++:gcc-c++ clang llvm binutils lld mold golang-go:golang mono-mcs:mono-core
	:glibc-static :libstdc++-static :libasan :libtsan libclang-rt-dev:compiler-rt
	libc6-dbg: libdebuginfod1t64,libdebuginfod1:elfutils-debuginfod-client
	python3 python3-dev:python3-devel python3-pytest python3-pytest-xdist python3-junitparser
	python3-pygments libcmocka-dev:libcmocka-devel libxml2-utils:libxml2 duktape-dev:duktape-devel
	libunwind-dev:libunwind-devel libunwind-14,libunwind-19,libunwind-18:llvm-libunwind
	libgc-dev:gc-devel liblua5.4-dev:lua-devel :lua-static :libzstd-static libsqlite3-dev:sqlite-devel
	nlohmann-json3-dev:json-devel libseccomp-dev:libseccomp-devel libjemalloc-dev:jemalloc-devel
	openmpi-bin:openmpi libopenmpi-dev:openmpi-devel redis-server:valkey-compat-redis,redis
	redis-tools: postgresql:postgresql-server valgrind gdb git mount: util-linux procps:procps-ng
	bubblewrap tmux groff-base man-db bash-completion xz-utils:xz chromium cmark-gfm
	libdevel-nytprof-perl:perl-Devel-NYTProf"
# npm only fetches speedscope, and may have come from elsewhere.
command -v npm >/dev/null || TEST_PACKAGES="$TEST_PACKAGES npm"
# Before Debian 13, gold is a part of binutils.
command -v ld.gold >/dev/null || TEST_PACKAGES="$TEST_PACKAGES binutils-gold"
SPEEDSCOPE=1.25.0
SPEEDSCOPE_SHA256=2831f1e0d26df914b477e522d78b8485511495a6af81a0b88158f8b48f9e0d03
# Each is a folder, and conda-forge's package for it.
RUNTIMES="dotnet:dotnet-sdk=10 dotnet8:dotnet-runtime=8 py3.10:python=3.10 py3.12:python=3.12
	py3.13:python=3.13 py3.14:python=3.14 py3.14t:python-freethreading=3.14"
BENCH_PACKAGES="linux-perf:perf uftrace heaptrack time"

usage() {
	cat <<'END'
Usage: ./bootstrap.sh build-deps|demo|check|deps [package...]

  build-deps  install what the build needs, and no more
  demo        do that, build, record a sample and print its summary
  check       install what the tests need too, build, and run all but the slowest
  deps        only install: all of that, and what make bench needs

It installs with apt or dnf. Any packages named are installed as well.
END
}

# A system with dnf may have dpkg too, but not as a package of dpkg's.
if command -v apt-get >/dev/null && dpkg-query -W dpkg >/dev/null 2>&1; then
	manager=apt-get
	name_in() { echo "${1%:*}"; }
	is_installed() { dpkg-query -W -f '${Status}' "$1" 2>/dev/null | grep -q ' ok installed'; }
	refresh() { $sudo apt-get update -qq; }
	are_offered() { apt-get install --simulate --no-install-recommends "$@" >/dev/null 2>&1; }
	install() {
		$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$@"
	}
elif command -v dnf >/dev/null; then
	manager=dnf
	name_in() { echo "${1#*:}"; }
	is_installed() { rpm --query --quiet --whatprovides "$1"; }
	refresh() { $sudo dnf --quiet --assumeyes makecache; }
	are_offered() {
		for offer; do
			$sudo dnf --quiet repoquery --whatprovides "$offer" | grep -q . || return
		done
	}
	install() { $sudo dnf --quiet --assumeyes --setopt=install_weak_deps=False install "$@"; }
else
	manager=
fi

# first_of TEST NAME[,NAME...] prints the first name that passes the test.
first_of() {
	for name in $(echo "$2" | tr , ' '); do
		! "$1" "$name" || { echo "$name" && return; }
	done
	return 1
}

# What the system lacks is left for configure or a test to miss, since much works without it.
keep_offered() {
	for names; do
		first_of are_offered "$names" || echo "bootstrap.sh: $manager has no $names" >&2
	done
}

# install_missing LIST [PACKAGE...], where each of the packages must exist.
# shellcheck disable=SC2086 # lists of words
install_missing() {
	list=$1 plain='' choices='' named=''
	shift
	if [ -z "$manager" ]; then
		echo "There is neither apt nor dnf, so nothing is installed. What is needed, as apt:dnf name it:" \
			$list "$@"
		return
	fi
	for entry in $list; do
		names=$(name_in "$entry")
		case $names in
		'') ;;
		*,*) first_of is_installed "$names" >/dev/null || choices="$choices $names" ;;
		*) is_installed "$names" || plain="$plain $names" ;;
		esac
	done
	for name; do
		is_installed "$name" || named="$named $name"
	done
	[ -n "$plain$choices$named" ] || return 0

	sudo=
	if [ "$(id -u)" != 0 ]; then
		sudo=sudo
		if ! command -v sudo >/dev/null; then
			echo "bootstrap.sh: there is no sudo; as root, run: $manager install$plain$named" >&2
			[ -z "$choices" ] || echo "and install one of:$choices" >&2
			exit 2
		fi
	fi
	refresh
	are_offered $plain || plain=$(keep_offered $plain)
	# shellcheck disable=SC2046 # a list of words
	set -- $plain $(keep_offered $choices) $named
	[ $# != 0 ] || return 0
	echo "Installing: $*"
	install "$@"
	# configure may now find more.
	rm -f build/Makefile
}

# The tests give it the exports. Distributions have no package of it.
install_speedscope() (
	mkdir -p build/speedscope
	cd build/speedscope
	! grep -qs "\"version\": \"$SPEEDSCOPE\"" package.json || exit 0
	echo "Installing speedscope in $PWD"
	archive=$(npm pack --silent --ignore-scripts "speedscope@$SPEEDSCOPE")
	echo "$SPEEDSCOPE_SHA256  $archive" | sha256sum --check --quiet
	tar -xzf "$archive" --strip-components=1
)

# The tests trace these. Debian has no .NET, and only one Python.
install_runtimes() {
	if ! command -v micromamba >/dev/null; then
		echo "There is no micromamba, so the tests of .NET and of other Pythons will be skipped"
		return
	fi
	for entry in $RUNTIMES; do
		prefix=$PWD/build/runtimes/${entry%%:*}
		[ ! -f "$prefix/installed" ] || continue
		echo "Installing ${entry#*:} in $prefix"
		micromamba create --quiet --yes -c conda-forge --prefix "$prefix" "${entry#*:}"
		touch "$prefix/installed"
	done
}

build() {
	echo "Building in $PWD/build"
	mkdir -p build build-aux/m4
	if [ ! -x configure ] && ! autoreconf -fi >build/autoreconf.log 2>&1; then
		cat build/autoreconf.log >&2
		exit 2
	fi
	[ -f build/Makefile ] || (cd build && ../configure --quiet)
	make -s -C build -j"$(nproc)" --no-print-directory V=0 "$1" >/dev/null
}

action=${1-}
[ $# = 0 ] || shift
case $action in
build-deps)
	install_missing "$BUILD_PACKAGES" "$@"
	;;
demo)
	install_missing "$BUILD_PACKAGES" "$@"
	build all
	make -C build --no-print-directory demo
	;;
check)
	install_missing "$BUILD_PACKAGES $TEST_PACKAGES" "$@"
	install_speedscope
	install_runtimes
	build check-programs
	make -s -C build --no-print-directory check-quick
	;;
deps)
	install_missing "$BUILD_PACKAGES $TEST_PACKAGES $BENCH_PACKAGES" "$@"
	install_speedscope
	install_runtimes
	;;
-h | --help)
	usage
	;;
*)
	usage >&2
	exit 2
	;;
esac
