@NFA-explicit
%Propositions a
%Initial q
%Final q
q 0#- q
q 1#1 q
