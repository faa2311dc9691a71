/* Reads the start of a program's file, as the kernel does. */
#include "collector/monitor/os/programs.h"

#include "common/program.h"

#include <elf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { HEAD_BYTES = 2048 };

union head {
	char text[HEAD_BYTES + 1];
	Elf64_Ehdr elf;
};

static void read_head(uint32_t tid, const char *path, union head *head)
{
	char *place = must_format("/proc/%u/%s/%s", tid, *path == '/' ? "root" : "cwd", path);
	struct stat info;
	int fd = !stat(place, &info) && S_ISREG(info.st_mode) &&
				 !(info.st_mode & (S_ISUID | S_ISGID)) ?
			 open(place, O_RDONLY | O_CLOEXEC | O_NONBLOCK) :
			 -1;

	free(place);
	*head = (union head){ 0 };
	if (fd >= 0 && read(fd, head->text, HEAD_BYTES) < 0)
		head->text[0] = 0;
	if (fd >= 0)
		close(fd);
}

bool program_takes_preload(uint32_t tid, const char *path)
{
	union head head;
	Elf64_Phdr segment;

	read_head(tid, path, &head);
	if (!strncmp(head.text, "#!", 2)) {
		char *interpreter = head.text + 2 + strspn(head.text + 2, " \t");

		interpreter[strcspn(interpreter, " \t\n")] = 0;
		read_head(tid, interpreter, &head);
	}
	if (memcmp(head.text, ELFMAG, SELFMAG) != 0 || head.elf.e_ident[EI_CLASS] != ELFCLASS64)
		return false;
	for (uint64_t i = 0, at = head.elf.e_phoff;
	     i < head.elf.e_phnum && at <= HEAD_BYTES - sizeof(segment);
	     i++, at += sizeof(segment)) {
		memcpy(&segment, head.text + at, sizeof(segment));
		if (segment.p_type == PT_INTERP)
			return true;
	}
	return false;
}
