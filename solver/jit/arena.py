"""Memory for a rule's lists, sets and arrays, none of which can outlive the call.

So they come from an *arena*, by moving a pointer, and nothing counts references to them. The arena
starts on the stack, goes on in chunks from ``malloc``, and is given up whole when the rule returns.
It takes the place of Numba's runtime, NRT, by defining the same functions in the rule's module.
"""

import contextlib
import re
from collections.abc import Iterator
from typing import Any

from llvmlite import binding, ir

from solver.jit.numba_internals import WORD, ThreadLocal

_STACK_BYTES, _MOST_CHUNK_BYTES = 16 << 10, 1 << 27  # Past the second, Python answers the call.
_LEAST_GROWING_BYTES = 256  # So that a short list is never moved.

_CURRENT = "solver_arena"
ThreadLocal(_CURRENT)

# An arena is | its next free byte | its chunk's end | its chunk, or null while on the stack |.
# A chunk starts with a copy of the arena as it was before.
# A block's header is | the arena | unused | unused | the data | its capacity |. Numba reads only
# the fourth word.
_ARENA = f"""
@{_CURRENT} = external global i64
declare ptr @PyThread_tss_get(ptr) nounwind willreturn memory(inaccessiblemem: read)
declare i32 @PyThread_tss_set(ptr, ptr) nounwind
declare ptr @malloc(i64)
declare void @free(ptr)
declare i64 @llvm.umax.i64(i64, i64)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

define void @arena.open(ptr %arena) alwaysinline {{
  %start = getelementptr i8, ptr %arena, i64 32
  %end = getelementptr i8, ptr %arena, i64 {_STACK_BYTES}
  %end.at = getelementptr ptr, ptr %arena, i64 1
  %chunk.at = getelementptr ptr, ptr %arena, i64 2
  store ptr %start, ptr %arena
  store ptr %end, ptr %end.at
  store ptr null, ptr %chunk.at
  call i32 @PyThread_tss_set(ptr @{_CURRENT}, ptr %arena)
  ret void
}}

define void @arena.close(ptr %arena) alwaysinline {{
entry:
  %chunk.at = getelementptr ptr, ptr %arena, i64 2
  br label %next
next:
  %chunk = load ptr, ptr %chunk.at
  %is_on_stack = icmp eq ptr %chunk, null
  br i1 %is_on_stack, label %done, label %give_up
give_up:
  call void @llvm.memcpy.p0.p0.i64(ptr %arena, ptr %chunk, i64 24, i1 false)
  call void @free(ptr %chunk)
  br label %next
done:
  ret void
}}

define i64 @arena.mark() alwaysinline {{
  %arena = call ptr @PyThread_tss_get(ptr @{_CURRENT})
  %mark = load i64, ptr %arena
  ret i64 %mark
}}

; Take back all that was given out since the mark, unless that is in an earlier chunk.
define void @arena.release(i64 %mark) alwaysinline {{
  %arena = call ptr @PyThread_tss_get(ptr @{_CURRENT})
  %chunk.at = getelementptr ptr, ptr %arena, i64 2
  %chunk = load ptr, ptr %chunk.at
  %is_on_stack = icmp eq ptr %chunk, null
  %start = select i1 %is_on_stack, ptr %arena, ptr %chunk
  %start.word = ptrtoint ptr %start to i64
  %next = load i64, ptr %arena
  %is_past_start = icmp ugt i64 %mark, %start.word
  %is_earlier = icmp ult i64 %mark, %next
  %is_here = and i1 %is_past_start, %is_earlier
  %new = select i1 %is_here, i64 %mark, i64 %next
  store i64 %new, ptr %arena
  ret void
}}

; Take a multiple of 32 bytes. The size must be under 2^63.
define ptr @arena.take(ptr %arena, i64 %wanted) alwaysinline {{
  %padded = add i64 %wanted, 31
  %size = and i64 %padded, -32
  %end.at = getelementptr ptr, ptr %arena, i64 1
  %start = load ptr, ptr %arena
  %end = load ptr, ptr %end.at
  %start.word = ptrtoint ptr %start to i64
  %end.word = ptrtoint ptr %end to i64
  %room = sub i64 %end.word, %start.word
  %fits = icmp ule i64 %size, %room
  br i1 %fits, label %here, label %elsewhere
here:
  %next = getelementptr i8, ptr %start, i64 %size
  store ptr %next, ptr %arena
  ret ptr %start
elsewhere:
  %block = call ptr @arena.grow(ptr %arena, i64 %size)
  ret ptr %block
}}

; Take them from a new chunk, which is at least twice as large as the last.
define ptr @arena.grow(ptr %arena, i64 %size) noinline cold {{
entry:
  %end.at = getelementptr ptr, ptr %arena, i64 1
  %chunk.at = getelementptr ptr, ptr %arena, i64 2
  %old = load ptr, ptr %chunk.at
  %old.end = load i64, ptr %end.at
  %is_on_stack = icmp eq ptr %old, null
  %old.start = select i1 %is_on_stack, ptr %arena, ptr %old
  %old.word = ptrtoint ptr %old.start to i64
  %old.size = sub i64 %old.end, %old.word
  %twice = shl i64 %old.size, 1
  %needed = add i64 %size, 64
  %bytes = call i64 @llvm.umax.i64(i64 %needed, i64 %twice)
  %is_allowed = icmp ule i64 %bytes, {_MOST_CHUNK_BYTES}
  br i1 %is_allowed, label %allocate, label %fail
allocate:
  %chunk = call ptr @malloc(i64 %bytes)
  %has_failed = icmp eq ptr %chunk, null
  br i1 %has_failed, label %fail, label %link
link:
  call void @llvm.memcpy.p0.p0.i64(ptr %chunk, ptr %arena, i64 24, i1 false)
  %chunk.word = ptrtoint ptr %chunk to i64
  %past_copy = add i64 %chunk.word, 63
  %start.word = and i64 %past_copy, -32
  %start = inttoptr i64 %start.word to ptr
  %next = getelementptr i8, ptr %start, i64 %size
  %end = getelementptr i8, ptr %chunk, i64 %bytes
  store ptr %next, ptr %arena
  store ptr %end, ptr %end.at
  store ptr %chunk, ptr %chunk.at
  ret ptr %start
fail:
  ret ptr null
}}

define ptr @NRT_MemInfo_alloc(i64 %size) alwaysinline {{
  %arena = call ptr @PyThread_tss_get(ptr @{_CURRENT})
  %with_header = add i64 %size, 64
  %header = call ptr @arena.take(ptr %arena, i64 %with_header)
  %has_failed = icmp eq ptr %header, null
  br i1 %has_failed, label %done, label %fill
fill:
  %data = getelementptr i8, ptr %header, i64 64
  %data.at = getelementptr ptr, ptr %header, i64 3
  %capacity.at = getelementptr ptr, ptr %header, i64 4
  store ptr %arena, ptr %header
  store ptr %data, ptr %data.at
  store i64 %size, ptr %capacity.at
  br label %done
done:
  ret ptr %header
}}

define ptr @NRT_MemInfo_alloc_aligned(i64 %size, i32 %at_most_32) alwaysinline {{
  %header = call ptr @NRT_MemInfo_alloc(i64 %size)
  ret ptr %header
}}

; A list's or a set's. Its destructor would only count references down.
define ptr @NRT_MemInfo_new_varsize_dtor(i64 %size, ptr %destructor) alwaysinline {{
  %capacity = call i64 @llvm.umax.i64(i64 %size, i64 {_LEAST_GROWING_BYTES})
  %header = call ptr @NRT_MemInfo_alloc(i64 %capacity)
  ret ptr %header
}}

; New data for a block. The old may still be read.
define ptr @NRT_MemInfo_varsize_alloc(ptr %header, i64 %size) {{
  %arena = load ptr, ptr %header
  %data = call ptr @arena.take(ptr %arena, i64 %size)
  %data.at = getelementptr ptr, ptr %header, i64 3
  %capacity.at = getelementptr ptr, ptr %header, i64 4
  store ptr %data, ptr %data.at
  store i64 %size, ptr %capacity.at
  ret ptr %data
}}

define ptr @NRT_MemInfo_varsize_realloc(ptr %header, i64 %size) alwaysinline {{
  %data.at = getelementptr ptr, ptr %header, i64 3
  %capacity.at = getelementptr ptr, ptr %header, i64 4
  %old = load ptr, ptr %data.at
  %capacity = load i64, ptr %capacity.at
  %fits = icmp ule i64 %size, %capacity
  br i1 %fits, label %stay, label %move
stay:
  ret ptr %old
move:
  %twice = shl i64 %capacity, 1
  %larger = call i64 @llvm.umax.i64(i64 %size, i64 %twice)
  %new = call ptr @NRT_MemInfo_varsize_alloc(ptr %header, i64 %larger) noinline
  %has_failed = icmp eq ptr %new, null
  br i1 %has_failed, label %done, label %copy
copy:
  call void @llvm.memcpy.p0.p0.i64(ptr %new, ptr %old, i64 %capacity, i1 false)
  br label %done
done:
  ret ptr %new
}}

define void @NRT_MemInfo_varsize_free(ptr %header, ptr %data) alwaysinline {{ ret void }}
"""
_NO_COUNTS = """
define void @NRT_incref(ptr %header) alwaysinline { ret void }
define void @NRT_decref(ptr %header) alwaysinline { ret void }
"""
# It is not inlined, or every level of a search's recursion would have an arena on the stack.
_WITH_ARENA = """
declare i32 @rule({parameters})

define i32 @"{symbol}"({parameters}) noinline {{
  %arena = alloca [{size} x i8], align 32
  call void @arena.open(ptr %arena)
  %status = call i32 @rule({parameters})
  call void @arena.close(ptr %arena)
  ret i32 %status
}}
"""
_ALLOCATING = {*re.findall(r"define ptr @(NRT_\w+)", _ARENA)}
_FREEING = {"NRT_MemInfo_varsize_free", "NRT_MemInfo_call_dtor", "NRT_incref", "NRT_decref"}


def install(module: Any, symbol: str) -> None:
    """Give an arena to the rule that a linked module exports. One that makes a dict keeps NRT."""
    called = {each.name for each in module.functions if each.is_declaration}
    runtime = {name for name in called if name.startswith("NRT_")} - _FREEING
    if not runtime <= _ALLOCATING:
        return
    source = _NO_COUNTS
    if runtime:
        (rule := module.get_function(symbol)).name = "rule"
        parameters = ", ".join(f"{each.type} %p{n}" for n, each in enumerate(rule.arguments))
        source += _ARENA + _WITH_ARENA.format(
            parameters=parameters, symbol=symbol, size=_STACK_BYTES
        )
    module.link_in(binding.parse_assembly(source))


@contextlib.contextmanager
def taken_back(builder: Any) -> Iterator[None]:
    """Nothing that the code of the block allocates is used afterwards."""
    mark = builder.call(_idle(builder.module, "arena.mark", WORD), [])
    yield
    builder.call(_idle(builder.module, "arena.release", ir.VoidType(), WORD), [mark])


def _idle(module: Any, name: str, returns: Any, *parameters: Any) -> Any:
    """A function that does nothing, until ``install`` defines it again."""
    if name not in module.globals:
        function = ir.Function(module, ir.FunctionType(returns, parameters), name)
        function.linkage, builder = "linkonce_odr", ir.IRBuilder(function.append_basic_block())
        function.attributes.add("alwaysinline")
        builder.ret(WORD(0)) if returns is WORD else builder.ret_void()
    return module.globals[name]
