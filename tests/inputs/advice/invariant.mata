# comment
@NFA-explicit
%Version 1
%Tracks p_t1 q_t1 x1 x2 y1
%Initial a
%Final a
a ---1- a
