@NFA-explicit
%Propositions a
%Initial a
%Final c
a 0#0 a
a 1#0 b
b 0#1 c
c 0#0 c
