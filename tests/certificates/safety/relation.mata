@NFA-explicit
%Version 1
%Tracks letter.0
%Initial
%Final
