"""What instrumented Mojo calls. Each probe writes one record to standard error."""

from std.ffi import ErrNo, c_int, c_ssize_t, external_call, get_errno, set_errno
from std.sys import exit

comptime RECORD_BYTES = 512
comptime LINE = "COVLINE:"
comptime EVALUATION = "COVEVAL2:"
comptime EXIT_CANNOT_RECORD = 74


struct Record:
    """One line, built on the stack. The rewrite refuses what would not fit."""

    var bytes: Array[Byte, RECORD_BYTES]
    var length: Int

    def __init__(out self, kind: StaticString, site: StaticString):
        self.bytes = Array[Byte, RECORD_BYTES](fill=0)
        self.length = 0
        self.add(kind)
        self.add(site)

    def add(mut self, byte: Byte):
        self.bytes[self.length] = byte
        self.length += 1

    @inline(.never)
    def add(mut self, text: StaticString):
        for byte in text.as_bytes():
            self.add(byte)

    def add_number(mut self, number: Int):
        var unit = 1
        while unit * 10 <= number:
            unit *= 10
        while unit > 0:
            self.add(Byte(ord("0") + number // unit % 10))
            unit //= 10

    def add_truth(mut self, value: Bool):
        self.add(":")
        self.add(letter(value))

    @inline(.never)
    def send(mut self):
        """One write, so that threads cannot interleave. A lost record would be a silent gap."""
        self.add("\n")
        var errno = get_errno()
        while True:
            # The argument types are the standard library's: a program has one signature per C function.
            var written = external_call["write", c_ssize_t](c_int(2), self.bytes.unsafe_ptr(), self.length)
            if written == self.length:
                set_errno(errno)
                return
            if written >= 0 or get_errno() != ErrNo.EINTR:
                exit(EXIT_CANNOT_RECORD)


def letter(value: Bool) -> Byte:
    return Byte(ord("T")) if value else Byte(ord("F"))


@inline(.never)
def line(site: StaticString):
    if not __is_run_in_comptime_interpreter:
        var record = Record(LINE, site)
        record.send()


def reached(site: StaticString) -> Bool:
    """A line probe that can stand as a clause of an `if`."""
    line(site)
    return False


@inline(.never)
def condition(site: StaticString, index: Int, value: Bool):
    if not __is_run_in_comptime_interpreter:
        var record = Record(LINE, site)
        record.add(".")
        record.add_number(index)
        record.add_truth(value)
        record.send()


@inline(.never)
def finished(site: StaticString, outcome: Bool, vector: Span[Byte, _]):
    if not __is_run_in_comptime_interpreter:
        var record = Record(LINE, site)
        record.add_truth(outcome)
        record.send()
        record = Record(EVALUATION, site)
        record.add_truth(outcome)
        record.add(":")
        for byte in vector:
            record.add(byte)
        record.add(";")
        record.send()


@inline(.never)
def simple(site: StaticString, negated: Bool, value: Bool) -> Bool:
    """A decision of one condition."""
    condition(site, 0, value)
    var vector = Array[Byte, 1](fill=letter(value))
    finished(site, value != negated, vector)
    return value


def chose(site: StaticString, value: Bool) -> Bool:
    return simple(site, False, value)


def loop_round(site: StaticString, mut rounds: Int):
    # An Int, because Mojo 1.1 hangs on a Bool flag that is read after nested loops.
    rounds += 1
    if rounds == 1:
        _ = chose(site, True)


def loop_end(site: StaticString, rounds: Int) -> Bool:
    return rounds > 0 or chose(site, False)


def never() -> Never:
    """The body of a clause whose condition is always false."""
    while True:
        exit(EXIT_CANNOT_RECORD)


def has_plain_truth[T: AnyType]() -> Bool:
    """Whether nobody can notice that a T is tested more often. A program's own types have dotted names."""
    var name = reflect[T].name()
    return (
        name == "Bool"
        or name == "String"
        or name.startswith("SIMD[")
        or name.startswith("List[")
        or name.startswith("std.collections.")
    )


struct Operands[count: Int]:
    """The conditions of one compound decision, in one invocation of its function."""

    var site: StaticString
    var vector: Array[Byte, Self.count]

    def __init__(out self, site: StaticString):
        self.site = site
        self.vector = Array[Byte, Self.count](fill=0)

    @inline(.never)
    def note(mut self, index: Int, value: Bool):
        # Every evaluation starts at condition 0, so nothing survives from an abandoned one.
        if index == 0:
            self.vector = Array[Byte, Self.count](fill=Byte(ord("-")))
        self.vector[index] = letter(value)
        condition(self.site, index, value)

    def note_plain[T: Boolable](mut self, index: Int, value: T):
        comptime assert has_plain_truth[T](), "witness: custom truth type"
        self.note(index, value.__bool__())

    # `and` and `or` yield an operand, so each is handed back as it came: borrowed, owned or a literal.

    def leaf[T: Boolable](mut self, index: Int, ref value: T) -> ref[value] T:
        self.note_plain(index, value)
        return value

    def leaf[T: Boolable & Movable](mut self, index: Int, var value: T) -> T:
        self.note_plain(index, value)
        return value^

    def leaf(mut self, index: Int, value: IntLiteral) -> type_of(value):
        self.note(index, value.__bool__())
        return {}

    def leaf(mut self, index: Int, value: FloatLiteral) -> type_of(value):
        self.note(index, value.__bool__())
        return {}

    def leaf(mut self, index: Int, value: StringLiteral) -> type_of(value):
        self.note(index, value.__bool__())
        return {}

    def outcome[T: Boolable & Movable](self, var value: T) -> T:
        finished(self.site, value.__bool__(), self.vector)
        return value^
