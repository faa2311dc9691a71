/*
 * Some hundreds of Lua's calls, few enough to single-step. repeat.c calls main many times. The
 * state outlives it and garbage is not collected, so every call after the first does the same work.
 *
 * Every process must do the same work too. Lua seeds its hashes with the time and with addresses of
 * code, heap and stack, so all four are fixed here, with -no-pie.
 */
#include <lua5.4/lauxlib.h>
#include <lua5.4/lualib.h>
#include <pthread.h>
#include <string.h>
#include <time.h>

enum { HEAP_BYTES = 1 << 22, STACK_BYTES = 1 << 18, ALIGNMENT = 16 };

static const char script[] =
	"local function fib(n) if n < 2 then return n end return fib(n - 1) + fib(n - 2) end\n"
	"local words = {}\n"
	"for i = 1, 6 do words[i] = ('w%d'):format(i * i % 97) end\n"
	"table.sort(words)\n"
	"total = #table.concat(words, ' '):gsub('%d+', string.upper) + fib(7)\n";

static lua_State *lua;

time_t time(time_t *timer)
{
	if (timer)
		*timer = 0;
	return 0;
}

static void *allocate(void *unused, void *old, size_t old_size, size_t size)
{
	static _Alignas(ALIGNMENT) char heap[HEAP_BYTES];
	static size_t used;
	char *block = heap + used;

	(void)unused;
	if (!size || size > sizeof(heap) - used)
		return NULL;
	used += (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
	return old ? memcpy(block, old, old_size < size ? old_size : size) : block;
}

static void *make_state(void *unused)
{
	lua = lua_newstate(allocate, unused);
	return NULL;
}

static int load(void)
{
	static _Alignas(ALIGNMENT) char stack[STACK_BYTES];
	pthread_attr_t attributes;
	pthread_t thread;

	if (pthread_attr_init(&attributes) ||
	    pthread_attr_setstack(&attributes, stack, sizeof(stack)) ||
	    pthread_create(&thread, &attributes, make_state, NULL) || pthread_join(thread, NULL))
		return 1;
	luaL_openlibs(lua);
	lua_gc(lua, LUA_GCSTOP);
	return luaL_loadstring(lua, script);
}

int main(void)
{
	if (!lua && load())
		return 1;
	lua_pushvalue(lua, -1);
	return lua_pcall(lua, 0, 0, 0);
}
