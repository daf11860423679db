export const NAMES = {
  n: 3,
  text: 'Grüße 😀 aus Köln',
  nothing: null,
  numbers: [3, 1, 2, 3],
  words: ['b', 'a', null],
  order: { total: 10, 'end date': 'x', 'terms and conditions': true, 'odata.count': 7, buyer: { id: 'sam' } },
  lines: [
    { sku: 'a', price: 5, index: 9 },
    { sku: 'b', price: 20, index: 9 },
    { sku: 'c', price: '150.00' },
  ],
  index: 2,
  'unit price': 4,
  天数: 5,
};

/** Separated by line breaks and semicolons. */
export const SOURCES = String.raw`
1 + 2 * 3; (1 + 2) * 3; 2 ** 10; 2 ^ 3; -2 ** 2; 2 ** -1; -n; 10 / 4; 1 / 0; .5 + 1; 1 -1; 007; 1 /* one */ + 2 // two
"a" + "b"; "a\"b\\c\n\t\u00e9\uD83D\uDE00\d"; nothing + 1; -nothing; unit price * 2; 天数 > 3; (-8) ** 0.5
n = 3; n != 3; n = "3"; n != "3"; nothing = null; n = null; [1] = 1; [1, 2] = [1, 2]; [] = []; [] = null; [] = 1
{a: 1, b: [2]} = {b: [2], a: 1}; {a: 1} = {a: 2}; {a: 1} = {b: 1}; [1..2] = [1..2]; [1..2] = [1..2); true = true
"a" < "b"; "B" < "a"; n >= 3; nothing > 1; n > nothing; "10" > 9; [5] > 3; n between 1 and 5; n between 5 and 1
n between nothing and 5; nothing between 1 and 5; "b" between "a" and "c"
true and null; false and null; true or null; false or null; 1 and true; not(true); not(null); not(1)
if n > 1 then "a" else "b"; if nothing then 1 else 2; if text then 1 else 2; if 0 then 1 else 2
n in [1..3]; n in [1..3); n in (3..5]; n in ]3..5[; n in (1, 2, 3); n in (3); n in [1, 2]; n in numbers; n in < 5
n in (< 1, > 2); n in = 3; n in != 3; n in [= 3, > 9]; n in ([1..2], [3..4]); n in [[1..2], [3..4]]; n in nothing
nothing in [1..2]; nothing in (1, null); nothing in words; n in (nothing, 4); n in ("3", 4); "b" in ["a".."c"]
n in [1..nothing]; "5" in [1..9]; n in (>= nothing); true in (true, false); [1..2]; [1..2].start; (1..2].start included
order.total; order.buyer.id; order.gone; order.gone.deeper; order.end date; order.terms and conditions; order.odata.count
lines.sku; lines.gone; nothing.x; n.x; order.constructor; text.length
numbers[1]; numbers[-1]; numbers[0]; numbers[9]; numbers[1.5]; numbers[index]; lines[index].sku; numbers[n - 1]; n[1]
numbers[count(numbers)]; numbers[item > 1]; numbers[> 1]; numbers[[1..2]]; numbers[true]; numbers[false]; words["a"]
lines[price > 10].sku; lines[item.price < 10][1].sku; lines[sku = "a" or sku = "b"].price; lines[gone = 1]; nothing[1]
numbers[nothing]; lines[index = 2].sku; order[total > 1].total
for x in numbers return x * 2; for x in [1, 2], y in [x, 5] return x + y; for x in nothing return 1; for x in 1 return 1
for x in [1, 2, 3] return count(partial); for x in [] return 1; for line in lines return line.sku
some x in numbers satisfies x > 2; every x in numbers satisfies x > 2; some x in [] satisfies true
every x in [] satisfies false; every x in words satisfies x; some x in nothing satisfies true
some x in [1], y in [1, 2] satisfies x < y
{a: 1, b: a + 1, "c d": {e: b}}; {n: n + 1, m: n}.m; {a-b: 1, c: a-b}; {}; {unit  cost: 1}
n instance of number; n instance of string; nothing instance of Any; nothing instance of Null; numbers instance of list
numbers instance of list<number>; words instance of list<string>; words instance of list<number>; order instance of context
order instance of context<total: number>; order instance of context<gone: number>; [1..2] instance of range
@"P1Y" instance of years and months duration; @"P1Y" instance of days and time duration; @"P1D" instance of duration
@"2026-01-01" instance of date; @"10:00:00" instance of time; @"2026-01-01T10:00:00" instance of date and time
n instance of Order; n instance of function<number> -> number
number("12.5"); number(" 7 "); number("1 000,5", " ", ","); number("1,000.5", ",", "."); number("1e3"); number(nothing)
number("1.000,5", ".", ","); number("1,5", null, ","); number(from: "2", grouping separator: ",", decimal separator: ".")
decimal(2.5, 0); decimal(3.5, 0); decimal(1 / 3, 2); decimal(1250, -2); floor(-1.5); floor(-1.56, 1); ceiling(1.2)
ceiling(n: -1.56, scale: 1); floor(1.5, null); floor(nothing); floor("1"); floor([1.5]); round up(-1.121, 2)
round down(-1.126, 2); round half up(-5.5, 0); round half down(5.5, 0); abs(-3); abs(@"-PT5H"); abs(nothing)
modulo(12, 5); modulo(-12, 5); modulo(12, -5); modulo(-10.1, 4.5); sqrt(16); sqrt(2); log(10); exp(1); odd(-3); odd(1.5)
even(2); even(2.5); sum(numbers); sum(1, 2); sum([]); sum(1); sum([1, null]); sum(["1"]); sum(nothing); sum(list: [1, 2])
product(2, 3); product([]); mean(numbers); mean([]); median(numbers); median(1, 3, 2); stddev(2, 4, 7, 5); stddev(1)
mode(6, 3, 9, 6, 3); mode([]); min(numbers); max(1, 9, 2); min([]); max(1, null); max(1, "a")
string(1.5); string(null); string(true); string(words); string(order.buyer); string({"a b": "c\"d"}); string(@"P1D")
string length(text); upper case(text); lower case(text); upper case(nothing); upper case(1); upper case(["a"])
substring(text, 3); substring(text, 7, 3); substring("foobar", -2, 1); substring("foobar", 9); substring("foobar", 0, 2)
substring(string: "foobar", start position: 3); substring before("foobar", "bar"); substring before("foo", "x")
substring after("foobar", "ob"); substring after("foo", "x"); contains(text, "aus"); starts with(text, "G")
ends with(text, "x"); contains(nothing, "a"); matches("Foo", "^f", "i"); matches("a1", "\d"); matches("a1", "\\d")
replace("abcd", "(ab)|(a)", "[1=$1][2=$2]"); replace("aXa", "a", "<$0>"); replace("aA", "a", "b", "i"); split("a, b", ",\s*")
string join(words); string join(words, ", "); string join("a"); string join([])
count(numbers); count(1); count(nothing); list contains(numbers, 2); list contains(words, null); list contains(numbers, "2")
index of(numbers, 3); sublist(numbers, 2); sublist(numbers, -2, 1); sublist(list: numbers, start: 2, length: 1)
append(numbers, 4, [5]); concatenate(numbers, [4], 5); concatenate([[1]], [2]); insert before(numbers, 1, 0)
insert before(numbers, 9, 0); remove(numbers, 2); remove(numbers, 9); list replace(numbers, 2, 7); reverse(numbers)
flatten([[1, [2]], 3]); distinct values(numbers); distinct values([{a: 1, b: 2}, {b: 2, a: 1}, 1, [1], "1", null, null])
union(numbers, [4, 1]); union([[1], [1, 2]]); all([true, null]); all(true, false, null); all([]); any([])
any(false, null); any(false, true)
get value(order, "total"); get value(order, "gone"); get value(nothing, "a"); get entries(order.buyer); get entries(1)
context([{key: "a", value: 1}]); context([]); context merge({a: 1}, {a: 2, b: 3}); context merge([{a: 1}, {b: 2}])
context put({a: 1}, "b", 2); context put({a: {b: 1}}, ["a", "c"], 2); context put(context: {}, key: "a", value: null)
date("2026-08-28"); date("2026-08-28T23:00:00"); date(2026, 2, 28); date(year: 2026, month: 1, day: 2); date(nothing)
date(@"2026-08-28T23:00:00-05:00"); date(from: "2026-01-01"); time("10:00:00"); time("10:00"); time("10:00:00.5Z")
time("10:00:00+02:00"); time("10:00:00@Europe/Paris"); time(10, 5, 0); time(10, 5, 0, @"-PT5H30M"); time(@"2026-01-01")
time(@"2026-01-01T10:00:00+01:00"); date and time("2026-08-28"); date and time("2026-08-28T10:00:00Z")
date and time("2026-08-28T10:00:00+00:00"); date and time("2026-08-28T10:00:00@Europe/Berlin"); date and time(nothing)
date and time(@"2026-08-28", @"10:00:00+02:00"); date and time(@"2026-08-28T01:00:00", @"10:00:00")
duration("PT36H"); duration("P14M"); duration("-P1DT0.5S"); duration("P0Y"); duration("PT0S"); duration("P1Y2M3D")
years and months duration(@"2024-03-15", @"2026-02-15"); years and months duration(@"2026-02-15T10:00:00", @"2024-03-15")
@"2026-01-31" + @"P1M"; @"P1D" + @"2026-01-31"; @"2026-01-31" - @"P1Y"; @"2026-01-31" + @"PT1H"; @"23:00:00" + @"PT2H"
@"2026-03-28T12:00:00@Europe/Berlin" + @"P1D"; @"2026-01-01T10:00:00" - @"PT30M"; @"2026-03-01" - @"2026-01-01"
@"2026-01-02T00:00:00" - @"2026-01-01T18:30:00"; @"2026-01-02T06:00:00" - @"2026-01-01"; @"10:00:00" - @"11:30:00"
@"P1D" + @"PT25H"; @"P1Y" - @"P13M"; @"P1D" = @"PT24H"; @"P1Y" = @"P12M"; @"P1D" < @"PT25H"; @"P40D" > @"P1M"
@"2026-01-01" < @"2026-01-02"; @"2026-01-01" = @"2026-01-01T00:00:00"; @"2026-01-01" < @"2026-01-02T00:00:00"
@"2026-01-01T10:00:00Z" = @"2026-01-01T11:00:00+01:00"; @"10:00:00Z" < @"10:30:00+01:00"; @"09:00:00" < @"10:00:00"
@"2026-01-05" in [@"2026-01-01"..@"2026-01-31"]; @"2026-01-05" in (@"2026-01-05", @"2026-01-06")
@"2026-08-28".year; @"2026-08-28".weekday; @"2026-08-28".hour; @"2026-08-28T10:20:30".minute; @"10:20:30.5".second
@"2026-08-28T10:00:00@Europe/Berlin".timezone; @"2026-08-28T10:00:00@Europe/Berlin".time offset; @"10:00:00".time offset
@"10:00:00-02:00".time offset; @"10:00:00Z".timezone; @"P1Y2M".months; @"P1Y2M".days; @"-P1DT2H".hours; @"P1D".years
day of week(@"2026-08-28"); month of year(@"2026-08-28T10:00:00"); day of year(@"2026-08-28"); week of year(@"2027-01-01")
day of week("2026-08-28"); is(1, 1); is(1, "1"); is(@"10:00:00Z", @"11:00:00+01:00"); is(@"10:00:00Z", @"10:00:00+00:00")
is(@"2026-01-01", @"2026-01-01T00:00:00"); distinct values([@"2026-01-01T10:00:00Z", @"2026-01-01T11:00:00+01:00"])
before(1, 2); before(1, (1..2]); before([1..2], [2..3]); before([1..2), [2..3]); after(3, [1..3)); after([1..2], 1)
before(@"2026-01-01", @"2026-01-01T10:00:00"); meets([1..2], [2..3]); meets([1..2), [2..3]); met by([2..3], [1..2])
overlaps([1..5], [5..8]); overlaps([1..5), [5..8]); includes([1..5], 5); includes([1..5), [2..5]); includes([1..5], nothing)
`
  .trim()
  .split(/\n|; /);
