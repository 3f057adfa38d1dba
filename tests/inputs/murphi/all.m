const N: 2;
type Node: scalarset(N); Kind: enum { A, B }; Any: union { Node, Kind }; Cell: record n: 0..3; p: Any end;
var cells: array [Node] of Cell; one: Cell; f: boolean; row: array [1..2] of -1..1;
function next(n: 0..3): 0..3; begin if n < 3 then return n + 1 elsif f then error "full" end; return 0 end;
procedure reset(var c: Cell); begin undefine c; c.n := 0 end;
startstate for i: Node do reset(cells[i]) end; one.n := 1; f := false; clear row end;
ruleset i: Node; k := 1 to 2 do alias c: cells[i] do
  rule "step" !isundefined(c.n) & exists j: Any do j != c.p end ==> var t: 0..3; begin
    t := 0; while t < c.n do t := next(t) end;
    switch c.p case A, B: one := c else c.p := i end;
    for j: Node do f := f | ismember(cells[j].p, Kind) end; /* a flag */
    for m := k to 1 by -1 do row[m] := f ? 1 : -1 end; put "done"; assert t * 2 / 2 % 4 = t
  end
end end;
invariant "small" forall i: Node do f -> cells[i].n <= 3 end
