@NFA-explicit
%Version 1
%Tracks a_t x1
%Balance zero 1:2 0:-1
%Initial
%Final
