/* The few Windows names that code written for Visual Studio's profiler tends to use with it. */
#ifndef VSPERF_WIN32_H
#define VSPERF_WIN32_H

#include "VSPerf.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <wchar.h>

#define VSPERF_HELPER static __inline__ __attribute__((__no_instrument_function__, __unused__))

/* glibc hides these in strict C89. */
extern long vsperf_syscall(long number, ...) __asm__("syscall");
extern int vsperf_vsnprintf(char *, size_t, const char *, va_list) __asm__("vsnprintf");
extern int vsperf_vswprintf(wchar_t *, size_t, const wchar_t *, va_list) __asm__("vswprintf");

#ifdef UNICODE
typedef wchar_t TCHAR;
#define VSPERF_TEXT(text) L##text
#else
typedef char TCHAR;
#define VSPERF_TEXT(text) text
#endif

#define TEXT(text) VSPERF_TEXT(text)
#define _T(text) VSPERF_TEXT(text)

typedef const TCHAR *LPCTSTR;
typedef int32_t HRESULT;
typedef int64_t int64;
/* A macro, so that "unsigned __int64" works. */
#define __int64 long long

#define S_OK ((HRESULT)0)
#define STRSAFE_E_INVALID_PARAMETER ((HRESULT)0x80070057)
#define STRSAFE_E_INSUFFICIENT_BUFFER ((HRESULT)0x8007007A)
#define SUCCEEDED(result) ((HRESULT)(result) >= 0)
#define FAILED(result) ((HRESULT)(result) < 0)

VSPERF_HELPER unsigned int GetCurrentProcessId(void)
{
	return (unsigned int)getpid();
}

VSPERF_HELPER unsigned int GetCurrentThreadId(void)
{
	return (unsigned int)vsperf_syscall(SYS_gettid);
}

/* Writes to standard error. */
VSPERF_HELPER void OutputDebugString(LPCTSTR text)
{
#ifdef UNICODE
	char bytes[MB_LEN_MAX];

	for (; text && *text; text++) {
		int size = wctomb(bytes, *text);

		fwrite(size > 0 ? bytes : "?", 1, size > 0 ? (size_t)size : 1, stderr);
	}
#else
	if (text)
		fputs(text, stderr);
#endif
}

/*
 * Rewrite a Windows format for glibc: I64 is ll, and %s and %c take TCHAR, while %S and %C take the
 * other width. out has room for twice the format.
 */
VSPERF_HELPER void vsperf_convert_format(TCHAR *out, LPCTSTR format)
{
	while (*format) {
		int narrow = 0, wide = 0;

		*out++ = *format;
		if (*format++ != '%')
			continue;
		while (*format > 0 && *format <= '9' && strchr("-+ #.*0123456789", (int)*format))
			*out++ = *format++;
		if (format[0] == 'I' && format[1] == '6' && format[2] == '4') {
			*out++ = 'l';
			*out++ = 'l';
			format += 3;
		}
		if (*format && (format[1] == 's' || format[1] == 'c')) {
			narrow = *format == 'h';
			wide = *format == 'l' || *format == 'w';
			format += narrow || wide;
		}
		if (*format == 's' || *format == 'c' || *format == 'S' || *format == 'C') {
			if (wide || (!narrow && (*format >= 'a') == (sizeof(TCHAR) > 1)))
				*out++ = 'l';
			*out++ = (TCHAR)(*format++ | ('a' - 'A'));
		} else if (*format) {
			*out++ = *format++;
		}
	}
	*out = 0;
}

/* size counts characters. The result is always terminated, and is cut if it does not fit. */
VSPERF_HELPER HRESULT StringCchPrintf(TCHAR *buffer, size_t size, LPCTSTR format, ...)
{
	size_t length = 0;
	va_list arguments;
	TCHAR *converted;
	int written;

	if (!buffer || !size || size > INT_MAX || !format)
		return STRSAFE_E_INVALID_PARAMETER;
	while (format[length])
		length++;
	buffer[0] = 0;
	converted = (TCHAR *)malloc((2 * length + 1) * sizeof(TCHAR));
	if (!converted)
		return STRSAFE_E_INSUFFICIENT_BUFFER;
	vsperf_convert_format(converted, format);
	va_start(arguments, format);
#ifdef UNICODE
	written = vsperf_vswprintf(buffer, size, converted, arguments);
#else
	written = vsperf_vsnprintf(buffer, size, converted, arguments);
#endif
	va_end(arguments);
	free(converted);
	buffer[size - 1] = 0;
	return written >= 0 && (size_t)written < size ? S_OK : STRSAFE_E_INSUFFICIENT_BUFFER;
}

#endif
