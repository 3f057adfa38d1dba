@NFA-explicit
%Propositions a
%Initial a
%Final a d
a 0#0 a
a 1#1 a
a 1#0 b
b 0#1 d
a 0#1 c
c 1#0 d
d 0#0 d
d 1#1 d
