/*
 * The shared runtime's own memset and memcpy, to which the linker's --wrap leads. A compiler may
 * call these for a large structure, even in freestanding code. The C library's would overwrite
 * vector registers that a probe must keep, and the program's own may have a probe.
 */
#include <stddef.h>

#ifdef PIC
void *__wrap_memset(void *to, int byte, size_t size);
void *__wrap_memcpy(void *to, const void *from, size_t size);

/* The stores are volatile, so that a loop does not become a call again. */
__attribute__((used)) void *__wrap_memset(void *to, int byte, size_t size)
{
	for (size_t i = 0; i < size; i++)
		((volatile unsigned char *)to)[i] = (unsigned char)byte;
	return to;
}

__attribute__((used)) void *__wrap_memcpy(void *to, const void *from, size_t size)
{
	for (size_t i = 0; i < size; i++)
		((volatile unsigned char *)to)[i] = ((const unsigned char *)from)[i];
	return to;
}
#endif
