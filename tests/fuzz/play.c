/* Plays the script on standard input, and writes the .vsp to standard output. */
#include "common/textfile.h"
#include "tests/fuzz/stage.h"

#include <stdlib.h>

int main(void)
{
	char *script = textfile_read("/dev/stdin");
	struct vsp_text file;

	if (!script)
		die("cannot read the script: %m");
	file = script_play(script, strlen(script), true);
	fwrite(file.data, 1, file.size, stdout);
	free((void *)file.data);
	free(script);
	return program_finish(EXIT_DONE);
}
