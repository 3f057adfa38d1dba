@NFA-explicit
%Version 1
%Tracks letter.0
%Initial q0
%Final q0
q0 - q0
