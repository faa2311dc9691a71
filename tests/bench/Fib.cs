// fib.c in C#. Neither is inlined, so that the plain run makes the same calls.
using System;
using System.Runtime.CompilerServices;

static class Program
{
	[MethodImpl(MethodImplOptions.NoInlining)]
	static long Fib(int n) { return n < 2 ? n : Fib(n - 1) + Fib(n - 2); }

	static void Main(string[] words) { Console.WriteLine(Fib(int.Parse(words[0]))); }
}
