@NFA-explicit
%Propositions a
%Initial a
%Final a
a 1 b
b 0 c
c 0 a
