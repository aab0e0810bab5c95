about: Decimal arithmetic is exact, and rounds only when asked.
package: |
  penstock: 1
  tasks:
    step:
      use: script-task
      with:
        files: {out: "-"}
        script: |
          const attempt = work => { try { return work() } catch (error) { return error.code } }
          const print = work => files.out.write(`${attempt(work)}\n`)
          print(() => Decimal(0.1).plus(0.2))
          print(() => Decimal('19.99').times(3).minus('0.970'))
          print(() => Decimal('9007199254740991').plus(2).times('-1e20'))
          print(() => Decimal(100).dividedBy(3, 2))
          print(() => Decimal('-1').dividedBy('0.08', 0, 'half-even'))
          print(() => ['2.345', '-2.345', '2.355', '2.3'].map(text => Decimal(text).toFixed(2)))
          print(() => ['half-even', 'down', 'up', 'floor', 'ceiling'].map(mode => Decimal('-2.345').round(2, mode)))
          print(() => [Decimal('1.50').eq(1.5), Decimal('1.50').gt(1), Decimal(2).lte('1.99'), Decimal(-1).compare(0)])
          print(() => JSON.stringify({price: Decimal('-0.05').abs()}))
          print(() => Decimal(1).dividedBy(0, 2))
          print(() => Decimal(1).dividedBy(3))
          print(() => Decimal(1).plus(null))
          print(() => Decimal(2 ** 53))
          print(() => Decimal(1) > 0)
expect:
  stdout: |
    0.3
    59.000
    -900719925474099300000000000000000000
    33.33
    -12
    2.35,-2.35,2.36,2.30
    -2.34,-2.34,-2.35,-2.35,-2.34
    true,true,false,-1
    {"price":"0.05"}
    script.error
    script.usage
    convert.invalid
    convert.invalid
    script.usage
---
about: Dates and times have parts, arithmetic, order and formats.
package: |
  penstock: 1
  tasks:
    step:
      use: script-task
      with:
        files: {out: "-"}
        script: |
          const attempt = work => { try { return work() } catch (error) { return error.code } }
          const print = work => files.out.write(`${attempt(work)}\n`)
          print(() => new PlainDate(2024, 1, 31).plus({months: 1}))
          print(() => new PlainDate(1, 1, 1).plus({years: 98, days: 59}))
          print(() => (({year, month, day, weekday}) => [year, month, day, weekday])(PlainDate.parse('28 Dec 1969')))
          print(() => PlainDate.parse('2024-02-29').format('%d/%m/%Y'))
          print(() => PlainDate.parse('2023-12-31').daysUntil('2024-03-01'))
          print(() => [new PlainDate(2024, 2, 29) > '2024-02-28', new PlainTime(9) < new PlainTime(10), new PlainDate(2024, 2, 29).eq('2024-02-29')])
          print(() => Timestamp.parse('2024-03-01 00:00:00.1234567').plus({hours: -25, milliseconds: 1}))
          print(() => Timestamp.parse('2024-03-01T00:30:00+01:00'))
          print(() => Timestamp.parse('2024-03-01 13:05:09').secondsUntil('2024-03-02 13:05:09.5'))
          print(() => new Timestamp(new PlainDate(1969, 12, 31), PlainTime.parse('23:59:59.5')).toDate().getTime())
          print(() => (({date, time, minute, nanosecond}) => [date, time, minute, nanosecond])(Timestamp.fromDate(new Date(-1))))
          print(() => new PlainDate(2023, 2, 29))
          print(() => new PlainDate(9999, 12, 31).plus({days: 1}))
          print(() => new PlainDate(2024, 1, 1).plus({day: 1}))
expect:
  stdout: |
    2024-02-29
    0099-03-01
    1969,12,28,7
    29/02/2024
    61
    true,true,true
    2024-02-28 23:00:00.1244567
    2024-02-29 23:30:00+00:00
    86400.5
    -500
    1969-12-31,23:59:59.999,59,999000000
    convert.invalid
    convert.overflow
    script.unknown
---
about: Text goes to and from bytes and digests.
package: |
  penstock: 1
  tasks:
    step:
      use: script-task
      with:
        files: {out: "-"}
        script: |
          const attempt = work => { try { return work() } catch (error) { return error.code } }
          const print = work => files.out.write(`${attempt(work)}\n`)
          print(() => new TextEncoder().encode('é😀').toHex())
          print(() => new TextDecoder('utf-16le').decode(Uint8Array.fromHex('e900')))
          print(() => sha256('abc'))
          print(() => sha256('\ud800'))
expect:
  stdout: |
    c3a9f09f9880
    é
    ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad
    convert.invalid
---
about: A value that does not fit its column is the error of its row, and nothing is rounded or cut.
flow:
  make:
    use: script-source
    on_error: redirect
    on_truncation: redirect
    with:
      columns: {i: int64, d: "decimal(5,2)", f: float32, s: string(3), b: binary, t: timestamp, u: uuid}
      script: |
        const rows = () => [
          {i: 2 ** 53}, {i: 2n ** 63n}, {i: 10n ** 50n}, {i: 1.5}, {i: NaN}, {i: true}, {i: ''}, {i: undefined},
          {d: 0.1 + 0.2}, {d: 1000}, {d: Decimal('1e-60')}, {f: 1e39},
          {s: 'four'}, {s: 'a\ud800'}, {s: {}}, {s: new Uint8Array(1)}, {b: 'cafe'},
          {t: Timestamp.parse('2024-01-01 00:00:00.0000001')}, {u: 'none'},
          {i: '5', d: 0.1, f: Decimal('0.5'), s: '😀😀😀', b: new Uint8Array(), t: '2024-02-29', u: 'A'.repeat(32)},
          {i: 5n, d: Decimal(1).round(50), s: 12},
        ]
  save: {use: flat-file-destination, from: make, with: {path: out.csv}}
  bad: {use: flat-file-destination, from: make.error, with: {path: "-", header: false, columns: [error_column, error_code]}}
expect:
  files:
    out.csv: |
      i,d,f,s,b,t,u
      5,0.10,0.5,😀😀😀,"",2024-02-29 00:00:00,aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa
      5,1.00,,12,,,
  stdout: |
    i,convert.invalid
    i,convert.overflow
    i,convert.overflow
    i,convert.truncation
    i,convert.invalid
    i,convert.invalid
    i,convert.invalid
    i,convert.invalid
    d,convert.truncation
    d,convert.overflow
    d,convert.truncation
    f,convert.overflow
    s,convert.truncation
    s,convert.invalid
    s,convert.invalid
    s,convert.invalid
    b,convert.invalid
    t,convert.truncation
    u,convert.invalid
---
about: An integer is a number where that is exact, and otherwise a BigInt.
files: {in.csv: "n\n9007199254740991\n9007199254740992\n-9223372036854775808\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {n: int64}}}
  step:
    use: script-transform
    from: read
    with:
      columns: {kind: string}
      script: |
        function processRow(row) {
          row.kind = typeof row.n
          row.n = BigInt(row.n) + 1n
        }
  save: {use: flat-file-destination, from: step, with: {path: "-"}}
expect: {stdout: "n,kind\n9007199254740992,number\n9007199254740993,bigint\n-9223372036854775807,bigint\n"}
