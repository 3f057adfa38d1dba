@NFA-explicit
# Any processes know the rumour at the start.
%Propositions knows
%Initial q
%Final q
q 0 q
q 1 q
