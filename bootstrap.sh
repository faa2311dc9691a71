#!/bin/sh
# Sets up a Debian machine, builds in ./build, and runs the demo or the tests.
set -eu
cd "$(dirname "$0")"

BUILD_PACKAGES="autoconf automake libtool make gcc libc6-dev pkg-config zlib1g-dev libisal-dev
	libxml2-dev libdw-dev libelf-dev libiberty-dev libzstd-dev libzydis-dev libncurses-dev"
TEST_PACKAGES="g++ clang llvm binutils libcmocka-dev libxml2-utils python3 python3-pytest duktape-dev
	libunwind-dev libunwind-14 libgc-dev golang-go liblua5.4-dev libsqlite3-dev nlohmann-json3-dev
	valgrind gdb git lld mold mount util-linux tmux groff-base chromium libdevel-nytprof-perl cmark-gfm
	python3-junitparser python3-pytest-xdist mono-mcs openmpi-bin libopenmpi-dev bash-completion man-db xz-utils
	libc6-dbg libdebuginfod1 bubblewrap libseccomp-dev redis-server redis-tools postgresql procps
	python3-pygments python3-dev libjemalloc-dev"
# npm only fetches speedscope, and may have come from elsewhere.
command -v npm >/dev/null || TEST_PACKAGES="$TEST_PACKAGES npm"
SPEEDSCOPE=1.25.0
SPEEDSCOPE_SHA256=2831f1e0d26df914b477e522d78b8485511495a6af81a0b88158f8b48f9e0d03
# Each is a folder, and conda-forge's package for it.
RUNTIMES="dotnet:dotnet-sdk=10 dotnet8:dotnet-runtime=8 py3.10:python=3.10 py3.12:python=3.12
	py3.13:python=3.13 py3.14:python=3.14 py3.14t:python-freethreading=3.14"
BENCH_PACKAGES="linux-perf uftrace heaptrack time"

usage() {
	cat <<'END'
Usage: ./bootstrap.sh build-deps|demo|check|deps [package...]

  build-deps  install what the build needs, and no more
  demo        do that, build, record a sample and print its summary
  check       install what the tests need too, build, and run the tests
  deps        only install: all of that, and what make bench needs

Any packages named are installed as well.
END
}

install_missing() {
	if ! command -v dpkg-query >/dev/null; then
		echo "This is not Debian, so nothing is installed. Its names for what is needed: $*"
		return
	fi
	missing=
	for package; do
		case $(dpkg-query -W -f '${Status}' "$package" 2>/dev/null) in
		*" ok installed"*) ;;
		*) missing="$missing $package" ;;
		esac
	done
	[ -n "$missing" ] || return 0

	sudo=
	if [ "$(id -u)" != 0 ]; then
		sudo=sudo
		if ! command -v sudo >/dev/null; then
			echo "bootstrap.sh: there is no sudo; as root, run: apt-get install$missing" >&2
			exit 2
		fi
	fi
	echo "Installing:$missing"
	$sudo apt-get update -qq
	# shellcheck disable=SC2086 # a list of words
	$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $missing
	# configure may now find more.
	rm -f build/Makefile
}

# The tests give it the exports. Debian has no package of it.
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
# shellcheck disable=SC2086 # lists of words
case $action in
build-deps)
	install_missing $BUILD_PACKAGES "$@"
	;;
demo)
	install_missing $BUILD_PACKAGES "$@"
	build all
	make -C build --no-print-directory demo
	;;
check)
	install_missing $BUILD_PACKAGES $TEST_PACKAGES "$@"
	install_speedscope
	install_runtimes
	build check-programs
	make -s -C build --no-print-directory check
	;;
deps)
	install_missing $BUILD_PACKAGES $TEST_PACKAGES $BENCH_PACKAGES "$@"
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
