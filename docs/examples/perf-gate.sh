#!/bin/sh
# Checks a budget on two builds of a program, on a machine whose speed is not steady.
#
#     perf-gate.sh BUDGET VSPERF-OPTION OLD-PROGRAM NEW-PROGRAM [ARGUMENT...]
#
# Both builds run at the same time on one core, so whatever slows one slows the other. That suits
# limits on CPU time. For elapsed time, or a program that cannot run twice at once, set IN_TURN=1.
# It leaves the recordings and the verdicts in perf-runs/, and exits as vsperfreport does.
set -eu
if [ $# -lt 4 ]; then
	echo "usage: $0 BUDGET VSPERF-OPTION OLD-PROGRAM NEW-PROGRAM [ARGUMENT...]" >&2
	exit 2
fi
budget=$1 option=$2 old=$3 new=$4
shift 4

# The last core that this job may use.
core=$(sed -n 's/^Cpus_allowed_list:.*[^0-9]//p' /proc/self/status)

# The budget judges how the program ended, so its status is not needed here.
record() {
	file=perf-runs/$1.vsp
	shift
	set -- vsperf "/output:$file" "$option" -- "$@"
	[ -n "${IN_TURN-}" ] || set -- taskset -c "$core" "$@"
	"$@" </dev/null >"$file.log" 2>&1 &
	[ -z "${IN_TURN-}" ] || wait
}

rm -rf perf-runs
mkdir perf-runs
pair=0
for pairs in 10 20 30; do
	while [ $pair -lt $pairs ]; do
		pair=$((pair + 1))
		# Each build starts first in half of the pairs.
		if [ $((pair % 2)) = 1 ]; then
			record old$pair "$old" "$@"
			record new$pair "$new" "$@"
		else
			record new$pair "$new" "$@"
			record old$pair "$old" "$@"
		fi
		wait
		printf '%s\n' perf-runs/new$pair.vsp /baseline:perf-runs/old$pair.vsp >>perf-runs/pairs
	done
	status=0
	vsperfreport @perf-runs/pairs /paired /confidence:98 "/budget:$budget" \
		/junit:perf-runs/junit.xml /markdown:perf-runs/verdict.md >perf-runs/verdict.txt ||
		status=$?
	# Only runs that are too noisy to tell call for more.
	[ "$status" = 4 ] || break
done
cat perf-runs/verdict.txt
[ "$status" != 2 ] || tail perf-runs/old1.vsp.log perf-runs/new1.vsp.log >&2
exit "$status"
