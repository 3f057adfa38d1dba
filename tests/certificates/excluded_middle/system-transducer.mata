@NFA-explicit
%Propositions a
%Initial q
%Final q
q -#- q
