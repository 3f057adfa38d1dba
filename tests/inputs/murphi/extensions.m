-- What only one of CMurphi and Rumur has, and a counter up to the size.
const N: 2;
type Node: scalarset(N); Letter: record from: Node; bits: 0..7 end;
var post: array [Node] of multiset [2] of Letter; sent: 0..N; last, first: Letter; mask: 0..7;

function Ones(bits: 0..7): 0..3; begin return bits = 0 ? 0 : (bits & 1) + Ones(bits >> 1) end;

startstate undefine post; sent := 0; mask := 5; last.bits := 0; first := last end;
ruleset a: Node; b: Node do
  rule "send" sent < N & MultiSetCount(i: post[b], post[b][i].from = a) = 0 ==> var l: Letter; begin
    l.from := a; l.bits := (mask ^ 3 | 1 << sent % 2) & ~4;
    assume MultiSetCount(i: post[b], true) < 2;
    MultiSetAdd(l, post[b]); sent := sent + 1
  end;
  rule "drop" MultiSetRemovePred(i: post[b], post[b][i].from = a); sent := 0 end;
end;
ruleset n: Node do choose i: post[n] do alias top: 7 do
  rule "take" last := mask = top ? first : post[n][i]; cover "taken" true; MultiSetRemove(i, post[n]) end;
end endchoose end;
assume mask != 6;
invariant Ones(last.bits) < 3;
cover sent = 1;
liveness sent = 0;
