@NFA-explicit
%Version 1
%Tracks token pc.0
%Initial
%Final
