@NFA-explicit
%Propositions a
%Initial a
%Final b
a 1 b
b 0 b
