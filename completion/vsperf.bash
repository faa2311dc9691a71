# Bash completion for vsperf's programs. It works with or without the bash-completion package.
# Options, and most of their choices, are read from the program's /? text.
# shellcheck shell=bash

# Sets words to the unquoted words of a text. COMP_WORDS will not do: it is also cut at : and =.
_vsperf_split() {
	local text=$1 word='' quote='' char i

	words=()
	for ((i = 0; i < ${#text}; i++)); do
		char=${text:i:1}
		if [[ $char == \\ && $quote != \' ]]; then
			i=$((i + 1))
			word+=${text:i:1}
		elif [[ $char == "$quote" ]]; then
			quote=
		elif [[ ! $quote && $char == [\"\'] ]]; then
			quote=$char
		elif [[ ! $quote && $char == [[:space:]] ]]; then
			[[ ! $word ]] || words+=("$word")
			word=
		else
			word+=$char
		fi
	done
	words+=("$word")
}

# Offers $1 followed by each later argument with which that matches the word, in any letter case.
_vsperf_offer() {
	local before=$1 each whole

	for each in "${@:2}"; do
		whole=$before$each
		[[ ${whole,,} != "${word,,}"* ]] || found+=("$whole")
	done
}

# Offers $1 followed by the names that compgen gives for option $2.
_vsperf_files() {
	local before=$1 name

	compopt -o filenames
	while IFS= read -r name; do
		# Readline marks a directory itself only if it sees nothing but the path.
		if [[ $before != "$kept" && -d $name ]]; then
			name+=/
		fi
		found+=("$before$name")
	done < <(compgen "$2" -- "${word:${#before}}")
}

# Offers $1 followed by a value of the option named $2, whose form in the help is $3.
_vsperf_value() {
	local before=$1 name=$2 form=$3 choices=() choice_form='^:\{([a-z|]+)\}(,?)'
	local measures=(allocations bytes peakblocks peak leakedblocks leaked lockwaits locktime holds
		heldtime idlewaits idletime)

	case $name$form in
	summary*)
		[[ $word != *,* ]] || before=${word%,*},
		choices=(function calltree callercallee module process thread mark header line ip
			lock allocation counter capture bottomup all)
		;;
	sort:*) choices=(total own totalcpu cpu waiting blocked ready calls mean median p90 p99 max samples name) ;;
	diffcolumn:*) choices=(calls total own totalcpu cpu "${measures[@]}") ;;
	weight:*) choices=(elapsed cpu calls "${measures[@]}") ;;
	maxsize:*) choices=(none) ;;
	attach:*)
		[[ $word != *,* ]] || before=${word%,*},
		mapfile -t choices < <(sort -u /proc/[0-9]*/comm 2>/dev/null | grep -Ex '[[:alnum:]_.+-]+')
		;;
	csv:ide) choices=(ide) ;;
	process:* | thread:*) ;;
	symbolpath:*)
		[[ $word != *\;* ]] || before=${word%;*}\;
		_vsperf_files "$before" -f
		;;
	*:file | *:path | *.xml) _vsperf_files "$before" -f ;;
	*:directory) _vsperf_files "$before" -d ;;
	*:program) _vsperf_files "$before" -c ;;
	*)
		if [[ $form =~ $choice_form ]]; then
			IFS='|' read -ra choices <<<"${BASH_REMATCH[1]}"
			choices=("${choices[@]/%/${BASH_REMATCH[2]}}")
		fi
		;;
	esac
	_vsperf_offer "$before" "${choices[@]}"
}

# Offers the options, in the spelling that begins with $1.
_vsperf_options() {
	local name separator=:

	[[ $1 != -- ]] || separator='='
	for name in "${!forms[@]}"; do
		if [[ ${forms[$name]} == :* ]]; then
			name+=$separator
		fi
		_vsperf_offer "$1" "$name"
	done
}

_vsperf() {
	local program=${1##*/} words word kept line name commands=() found=()
	local operands=0 only_operands='' option='^(--|-|/)([[:alpha:]]*)([:=]|$)' IFS=$' \t\n'
	local -A forms=([help]='')

	while IFS= read -r line; do
		if [[ $line =~ ^\ \ /([a-z]+)([^ ]*) ]]; then
			forms[${BASH_REMATCH[1]}]=${BASH_REMATCH[2]}
		elif [[ $program == vsptool && $line =~ ^\ \ ([a-z]+) ]]; then
			commands+=("${BASH_REMATCH[1]}")
		fi
	done < <("${1/#\~\//$HOME/}" --help 2>/dev/null)

	# Readline replaces only $2, the end of the word. What comes before that is kept.
	_vsperf_split "${COMP_LINE:0:COMP_POINT-${#2}}"
	kept=${words[-1]}
	_vsperf_split "${COMP_LINE:0:COMP_POINT}"
	word=${words[-1]}

	for line in "${words[@]:1:${#words[@]}-2}"; do
		if [[ $line == -- ]]; then
			only_operands=yes
		elif [[ $only_operands || ! ($line =~ $option || $line == @*) ]]; then
			operands=$((operands + 1))
			[[ $program != vsperf ]] || only_operands=yes
		fi
	done

	if [[ ! $only_operands && $word =~ $option ]]; then
		name=${BASH_REMATCH[2],,}
		if [[ ! ${BASH_REMATCH[3]} ]]; then
			_vsperf_options "${BASH_REMATCH[1]}"
			((${#found[@]})) || _vsperf_files '' -f
		elif [[ $name && ${forms[$name]-} ]]; then
			_vsperf_value "${BASH_REMATCH[0]}" "$name" "${forms[$name]}"
		fi
	elif [[ ! $only_operands && $word == @* ]]; then
		_vsperf_files @ -f
	elif [[ $program == vsperfcmd ]]; then
		_vsperf_options /
	elif [[ $program == vsptool && $operands == 0 ]]; then
		_vsperf_offer '' "${commands[@]}"
	elif [[ $program == vsperf && $operands == 0 ]]; then
		_vsperf_files '' -c
	else
		_vsperf_files '' -f
	fi

	COMPREPLY=("${found[@]#"$kept"}")
	if [[ ${#found[@]} == 1 && ${found[0]} == *[:=,/] ]]; then
		compopt -o nospace
	fi
}

complete -F _vsperf vsperf vsperfcmd vsinstr vsperfreport vsperftui vsptool
