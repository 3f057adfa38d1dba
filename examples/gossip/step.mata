@NFA-explicit
# In each round, all who know the rumour tell their right neighbour. A letter is `current#next`, and
# the state says whether the process before this one knew.
%Propositions knows
%Initial quiet
%Final quiet told
quiet 0#0 quiet
quiet 1#1 told
told 0#1 quiet
told 1#1 told
